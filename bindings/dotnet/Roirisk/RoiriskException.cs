using System;

namespace Roirisk
{
    /// <summary>A failure that the library reported. The message gives the cause and the remedy.</summary>
    public sealed class RoiriskException : Exception
    {
        internal RoiriskException(Status status, string message, int? roi = null, string feature = null) : base(message)
        {
            Status = status;
            Roi = roi;
            Feature = feature;
        }

        public Status Status { get; }

        /// <summary>The ROI at fault, if a single one is.</summary>
        public int? Roi { get; }

        /// <summary>The feature at fault, if a single one is.</summary>
        public string Feature { get; }
    }
}
