using System;
using System.Linq;
using static Roirisk.Interop;
using static Roirisk.Native;

namespace Roirisk
{
    public static class Library
    {
        public static string Version => FromUtf8(roirisk_version());

        public static string[] Names(this Flags flags) => BitNames((uint)flags, bit => roirisk_flag_name((Flags)bit));

        public static string[] Names(this MeasuredFlags flags) =>
            BitNames((uint)flags, bit => roirisk_measured_flag_name((MeasuredFlags)bit));
    }

    /// <summary>A trained model. It never changes, so any threads may share it.</summary>
    public sealed class Model : IDisposable
    {
        internal readonly Handle Handle;

        private Model(Handle.Maker load)
        {
            Require(roirisk_abi_version() >= AbiVersion, "an older roirisk library was loaded; check the search path");
            Handle = Handle.Make(load, roirisk_model_free);
        }

        public static Model Load(byte[] bytes) =>
            new Model((out IntPtr made, out IntPtr error) =>
                roirisk_model_load(bytes, Size(bytes?.Length ?? 0), out made, out error));

        public static Model LoadFile(string path) =>
            new Model((out IntPtr made, out IntPtr error) =>
                roirisk_model_load_file(ToUtf8(path), out made, out error));

        /// <summary>
        /// Reads the card. The index chooses a feature, a note and so on, and is 0 for a single value.
        /// </summary>
        public string Card(CardText field, int index = 0) =>
            Handle.Text((Handle model, out IntPtr text, out IntPtr error) =>
                roirisk_card_text(model, field, Size(index), out text, out error));

        public ulong Card(CardInteger field, int index = 0)
        {
            Check(roirisk_card_integer(Handle, field, Size(index), out var value, out var error), error);
            return value;
        }

        public double Card(CardNumber field, int index = 0)
        {
            Check(roirisk_card_number(Handle, field, Size(index), out var value, out var error), error);
            return value;
        }

        public string[] FeatureNames() =>
            Enumerable.Range(0, (int)Card(CardInteger.FeatureCount))
                .Select(f => Card(CardText.FeatureName, f)).ToArray();

        public void Dispose() => Handle.Dispose();
    }
}
