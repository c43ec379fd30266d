using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Roirisk
{
    /// <summary>Any of the library's objects, with the function that frees it.</summary>
    internal sealed class Handle : SafeHandle
    {
        /// <summary>For an argument that may be NULL.</summary>
        public static readonly Handle Null = new Handle();

        private Action<IntPtr> free;

        private Handle() : base(IntPtr.Zero, true) { }

        public delegate Status Maker(out IntPtr made, out IntPtr error);

        public static Handle Make(Maker make, Action<IntPtr> free)
        {
            var owner = new Handle { free = free };
            Interop.Check(make(out owner.handle, out var error), error);
            return owner;
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            free(handle);
            return true;
        }

        public delegate Status Getter<T>(Handle owner, out T value, out IntPtr error);

        public delegate Status ArrayGetter<T>(Handle owner, T[] values, UIntPtr capacity, out IntPtr error);

        public T Get<T>(Getter<T> get)
        {
            Interop.Check(get(this, out var value, out var error), error);
            return value;
        }

        public int Count(Getter<UIntPtr> get) => checked((int)Get(get).ToUInt64());

        public T[] Array<T>(ArrayGetter<T> get, int count)
        {
            var values = new T[count];
            Interop.Check(get(this, values, Interop.Size(count), out var error), error);
            return values;
        }

        public string Text(Getter<IntPtr> get) => WhileAlive(() => Interop.FromUtf8(Get(get)));

        public string[] Texts(ArrayGetter<IntPtr> get, int count) =>
            WhileAlive(() => Array(get, count).Select(Interop.FromUtf8).ToArray());

        // Lent text dies with its owner, which the finalizer or another thread could otherwise free meanwhile.
        private T WhileAlive<T>(Func<T> read)
        {
            var held = false;
            try
            {
                DangerousAddRef(ref held);
                return read();
            }
            finally
            {
                if (held) DangerousRelease();
            }
        }
    }

    /// <summary>Holds arrays still while the library reads them.</summary>
    internal sealed class Pins : IDisposable
    {
        private readonly List<GCHandle> pins = new List<GCHandle>();

        public IntPtr Add(Array values)
        {
            var pin = GCHandle.Alloc(values, GCHandleType.Pinned);
            pins.Add(pin);
            return pin.AddrOfPinnedObject();
        }

        public IntPtr[] Add(IEnumerable<string> texts) =>
            (texts ?? Enumerable.Empty<string>()).Select(text => Add(Interop.ToUtf8(text))).ToArray();

        public void Dispose() => pins.ForEach(pin => pin.Free());
    }

    internal static class Interop
    {
        public static void Check(Status status, IntPtr error)
        {
            if (status == Status.Ok) return;
            try
            {
                var roi = Native.roirisk_error_roi(error);
                throw new RoiriskException(status, FromUtf8(Native.roirisk_error_message(error)),
                    roi < 0 ? null : (int?)roi, FromUtf8(Native.roirisk_error_feature(error)));
            }
            finally
            {
                Native.roirisk_error_free(error);
            }
        }

        public static void Require(bool holds, string message)
        {
            if (!holds) throw new RoiriskException(Status.InvalidArgument, message);
        }

        public static UIntPtr Size(long count)
        {
            Require(count >= 0, "a count or an index is negative");
            return (UIntPtr)count;
        }

        public static int RowsOf(double[] values, int columns)
        {
            Require(values != null && columns > 0 && values.Length % columns == 0,
                "the values are no whole number of rows; check the column count");
            return values.Length / columns;
        }

        public static int RoiCount(double[] features, int columns, double[] xyzMm)
        {
            var count = RowsOf(features, columns);
            Require(xyzMm == null || xyzMm.Length == 3L * count, "xyzMm needs 3 values for each ROI, or null");
            return count;
        }

        // netstandard2.0 does not marshal UTF-8.
        public static byte[] ToUtf8(string text)
        {
            if (text == null) return null;
            Require(text.TrimEnd('\0').IndexOf('\0') < 0, "a text has a NUL inside; remove it");
            return Encoding.UTF8.GetBytes(text + '\0');
        }

        public static string FromUtf8(IntPtr text)
        {
            if (text == IntPtr.Zero) return null;
            var length = 0;
            while (Marshal.ReadByte(text, length) != 0) length++;
            var bytes = new byte[length];
            Marshal.Copy(text, bytes, 0, length);
            return Encoding.UTF8.GetString(bytes);
        }

        public static string[] BitNames(uint bits, Func<uint, IntPtr> nameOf) =>
            Enumerable.Range(0, 32).Select(bit => FromUtf8(nameOf(bits & 1u << bit)))
                .Where(name => name != null).ToArray();
    }
}
