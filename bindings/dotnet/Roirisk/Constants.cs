// The constants of roirisk.h, which documents them. The tests compare the two.
using System;

namespace Roirisk
{
    public enum Status
    {
        Ok = 0,
        InvalidArgument = 1,
        InvalidData = 2,
        ColumnMismatch = 3,
        WrongUnits = 4,
        InvalidModel = 5,
        NewerFormat = 6,
        Numerical = 7,
        LimitExceeded = 8,
        OutOfMemory = 9,
        Cancelled = 10,
        Io = 11,
        Internal = 12,
    }

    public enum Label
    {
        None = -1,
        Negative = 0,
        Positive = 1,
    }

    public enum Engine : uint
    {
        Auto = 0,
        Exact = 1,
        Approximate = 2,
    }

    [Flags]
    public enum Flags : uint
    {
        None = 0,
        MissingValues = 1,
        Unmeasured = 2,
        Outlier = 4,
        SuspectUnits = 8,
        SuspectDistances = 16,
        ManyRois = 32,
        UncertainLabel = 64,
        Known = 128,
        Refused = 256,
    }

    public enum CardText : uint
    {
        Name = 100,
        Version = 101,
        IntendedUse = 102,
        TrainedWith = 103,
        Method = 104,
        Fingerprint = 105,
        Class = 106,
        FeatureName = 107,
        FeatureUnit = 108,
        SettingName = 109,
        SettingValue = 110,
        CandidateName = 111,
        SubsetName = 112,
        Note = 113,
    }

    public enum CardInteger : uint
    {
        FeatureCount = 200,
        SettingCount = 201,
        CandidateCount = 202,
        SubsetCount = 203,
        NoteCount = 204,
        NeedsCoordinates = 205,
        MaxRois = 206,
        Plain = 207,
        TrainingSeed = 208,
        TrainingPatients = 209,
        TrainingExams = 210,
        TrainingRois = 211,
        TrainingPositives = 212,
        TrainingUnlabelled = 213,
        TrainingUnmeasured = 214,
        TrainingMostRois = 215,
        ValidationFolds = 216,
        SubsetChosen = 217,
    }

    public enum CardNumber : uint
    {
        Alpha = 300,
        Prevalence = 301,
        FeatureLowest = 302,
        FeatureMedian = 303,
        FeatureHighest = 304,
        CandidateLogLoss = 305,
        CandidateWeight = 306,
        SubsetLogLoss = 307,
        ValidationSensitivity = 308,
        ValidationSpecificity = 309,
        ValidationAuc = 310,
        ValidationLogLoss = 311,
        ValidationPrevalenceLogLoss = 312,
        ValidationBrier = 313,
        ValidationCalibrationSlope = 314,
    }

    public enum PixelType : uint
    {
        Bit = 1,
        Uint8 = 2,
        Int8 = 3,
        Uint16 = 4,
        Int16 = 5,
        Uint32 = 6,
        Int32 = 7,
        Uint64 = 8,
        Int64 = 9,
        Float32 = 10,
        Float64 = 11,
    }

    public enum Space : uint
    {
        Lps = 1,
        Ras = 2,
    }

    [Flags]
    public enum Selection : uint
    {
        None = 0,
        Split = 1,
        AllowAbsent = 2,
    }

    [Flags]
    public enum MeasuredFlags : uint
    {
        None = 0,
        Duplicate = 1,
        Nested = 2,
        Encloses = 4,
        Overlaps = 8,
        Fractional = 16,
        NanVoxels = 32,
        TooSmall = 64,
    }

    public enum Transform : uint
    {
        Pearson = 1,
        FisherZ = 2,
    }

    public enum Layout : uint
    {
        TimeByRoi = 1,
        RoiByTime = 2,
    }

    public enum ForecastFigure : uint
    {
        BayesError = 0,
        ExpectedError = 1,
        KnownCovariance = 2,
        KnownDirection = 3,
        KnownOrder = 4,
        BhattacharyyaBound = 5,
        ExpectedBhattacharyya = 6,
    }

    public enum PilotFigure : uint
    {
        EffectSize = 0,
        Lower = 1,
        Upper = 2,
        ObservedEffectSize = 3,
        SquaredEffectSize = 4,
        Negatives = 5,
        Positives = 6,
    }
}
