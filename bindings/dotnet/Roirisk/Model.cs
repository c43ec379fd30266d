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

        /// <summary>A sentence for a reader, for each flag.</summary>
        public static string[] Texts(this Flags flags) => BitNames((uint)flags, bit => roirisk_flag_text((Flags)bit));

        /// <summary>Such as "37%". It is "0%" or "100%" only if the ROI's flags say that its label is known.</summary>
        public static string RiskText(double risk, Flags flags = Flags.None) =>
            FromUtf8(roirisk_risk_text(risk, flags));

        /// <summary>The value to pass among the features for a category's level of this name.</summary>
        public static double Level(string name)
        {
            Check(roirisk_level(ToUtf8(name), out var value, out var error), error);
            return value;
        }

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

        /// <summary>The names of a category's levels. A number has none.</summary>
        public string[] Levels(int feature) =>
            Handle.Texts((Handle model, IntPtr[] names, UIntPtr capacity, out IntPtr error) =>
                roirisk_card_levels(model, Size(feature), names, capacity, out error),
                (int)Card(CardInteger.FeatureLevelCount, feature));

        /// <summary>The level that a value stands for, or null if it is none of this feature's.</summary>
        public string LevelName(int feature, double value) =>
            Levels(feature).FirstOrDefault(name => Library.Level(name) == value);

        public void Dispose() => Handle.Dispose();
    }
}
