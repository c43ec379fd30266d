//! The attributes that are read or written, under their keywords in PS3.6.

#![allow(non_upper_case_globals, reason = "these are DICOM's own names")]

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub code: u32,
    /// The value representation, for files that do not state it.
    pub vr: [u8; 2],
    keyword: &'static str,
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.keyword)
    }
}

macro_rules! tags {
    ($($code:literal $vr:ident $keyword:ident)+) => {$(
        pub const $keyword: Tag = {
            let vr = stringify!($vr).as_bytes();
            Tag { code: $code, vr: [vr[0], vr[1]], keyword: stringify!($keyword) }
        };
    )+};
}

tags! {
    0x0002_0000 UL FileMetaInformationGroupLength
    0x0002_0001 OB FileMetaInformationVersion
    0x0002_0002 UI MediaStorageSOPClassUID
    0x0002_0003 UI MediaStorageSOPInstanceUID
    0x0002_0010 UI TransferSyntaxUID
    0x0002_0012 UI ImplementationClassUID
    0x0008_0005 CS SpecificCharacterSet
    0x0008_0008 CS ImageType
    0x0008_0016 UI SOPClassUID
    0x0008_0018 UI SOPInstanceUID
    0x0008_0020 DA StudyDate
    0x0008_0021 DA SeriesDate
    0x0008_0022 DA AcquisitionDate
    0x0008_0023 DA ContentDate
    0x0008_0030 TM StudyTime
    0x0008_0031 TM SeriesTime
    0x0008_0032 TM AcquisitionTime
    0x0008_0033 TM ContentTime
    0x0008_0050 SH AccessionNumber
    0x0008_0060 CS Modality
    0x0008_0070 LO Manufacturer
    0x0008_0090 PN ReferringPhysicianName
    0x0008_0100 SH CodeValue
    0x0008_0102 SH CodingSchemeDesignator
    0x0008_0104 LO CodeMeaning
    0x0008_0105 CS MappingResource
    0x0008_0110 SQ CodingSchemeIdentificationSequence
    0x0008_0115 ST CodingSchemeName
    0x0008_0119 UC LongCodeValue
    0x0008_1030 LO StudyDescription
    0x0008_103E LO SeriesDescription
    0x0008_1111 SQ ReferencedPerformedProcedureStepSequence
    0x0008_1115 SQ ReferencedSeriesSequence
    0x0008_1140 SQ ReferencedImageSequence
    0x0008_1150 UI ReferencedSOPClassUID
    0x0008_1155 UI ReferencedSOPInstanceUID
    0x0008_1160 IS ReferencedFrameNumber
    0x0008_1199 SQ ReferencedSOPSequence
    0x0010_0010 PN PatientName
    0x0010_0020 LO PatientID
    0x0010_0021 LO IssuerOfPatientID
    0x0010_0030 DA PatientBirthDate
    0x0010_0040 CS PatientSex
    0x0010_1010 AS PatientAge
    0x0010_1030 DS PatientWeight
    0x0018_0050 DS SliceThickness
    0x0018_0081 DS EchoTime
    0x0018_0088 DS SpacingBetweenSlices
    0x0018_1020 LO SoftwareVersions
    0x0018_1060 DS TriggerTime
    0x0018_1072 TM RadiopharmaceuticalStartTime
    0x0018_1074 DS RadionuclideTotalDose
    0x0018_1075 DS RadionuclideHalfLife
    0x0018_1078 DT RadiopharmaceuticalStartDateTime
    0x0018_1242 IS ActualFrameDuration
    0x0018_9082 FD EffectiveEchoTime
    0x0018_9087 FD DiffusionBValue
    0x0018_9114 SQ MREchoSequence
    0x0018_9117 SQ MRDiffusionSequence
    0x0018_9701 DT DecayCorrectionDateTime
    0x0018_9758 CS DecayCorrected
    0x0018_9759 CS AttenuationCorrected
    0x0020_000D UI StudyInstanceUID
    0x0020_000E UI SeriesInstanceUID
    0x0020_0010 SH StudyID
    0x0020_0011 IS SeriesNumber
    0x0020_0012 IS AcquisitionNumber
    0x0020_0013 IS InstanceNumber
    0x0020_0032 DS ImagePositionPatient
    0x0020_0037 DS ImageOrientationPatient
    0x0020_0052 UI FrameOfReferenceUID
    0x0020_0100 IS TemporalPositionIdentifier
    0x0020_9111 SQ FrameContentSequence
    0x0020_9113 SQ PlanePositionSequence
    0x0020_9116 SQ PlaneOrientationSequence
    0x0020_9128 UL TemporalPositionIndex
    0x0028_0002 US SamplesPerPixel
    0x0028_0004 CS PhotometricInterpretation
    0x0028_0008 IS NumberOfFrames
    0x0028_0010 US Rows
    0x0028_0011 US Columns
    0x0028_0030 DS PixelSpacing
    0x0028_0051 CS CorrectedImage
    0x0028_0100 US BitsAllocated
    0x0028_0101 US BitsStored
    0x0028_0102 US HighBit
    0x0028_0103 US PixelRepresentation
    0x0028_0120 US PixelPaddingValue
    0x0028_0121 US PixelPaddingRangeLimit
    0x0028_0122 FL FloatPixelPaddingValue
    0x0028_0123 FD DoubleFloatPixelPaddingValue
    0x0028_0124 FL FloatPixelPaddingRangeLimit
    0x0028_0125 FD DoubleFloatPixelPaddingRangeLimit
    0x0028_1052 DS RescaleIntercept
    0x0028_1053 DS RescaleSlope
    0x0028_1054 LO RescaleType
    0x0028_2110 CS LossyImageCompression
    0x0028_3000 SQ ModalityLUTSequence
    0x0028_9110 SQ PixelMeasuresSequence
    0x0028_9145 SQ PixelValueTransformationSequence
    0x0040_08EA SQ MeasurementUnitsCodeSequence
    0x0040_9094 SQ ReferencedImageRealWorldValueMappingSequence
    0x0040_9096 SQ RealWorldValueMappingSequence
    0x0040_9211 US RealWorldValueLastValueMapped
    0x0040_9212 FD RealWorldValueLUTData
    0x0040_9213 FD DoubleFloatRealWorldValueLastValueMapped
    0x0040_9214 FD DoubleFloatRealWorldValueFirstValueMapped
    0x0040_9216 US RealWorldValueFirstValueMapped
    0x0040_9224 FD RealWorldValueIntercept
    0x0040_9225 FD RealWorldValueSlope
    0x0040_A010 CS RelationshipType
    0x0040_A040 CS ValueType
    0x0040_A043 SQ ConceptNameCodeSequence
    0x0040_A050 CS ContinuityOfContent
    0x0040_A124 UI UID
    0x0040_A160 UT TextValue
    0x0040_A161 FD FloatingPointValue
    0x0040_A168 SQ ConceptCodeSequence
    0x0040_A300 SQ MeasuredValueSequence
    0x0040_A30A DS NumericValue
    0x0040_A360 SQ PredecessorDocumentsSequence
    0x0040_A372 SQ PerformedProcedureCodeSequence
    0x0040_A375 SQ CurrentRequestedProcedureEvidenceSequence
    0x0040_A491 CS CompletionFlag
    0x0040_A493 CS VerificationFlag
    0x0040_A504 SQ ContentTemplateSequence
    0x0040_A730 SQ ContentSequence
    0x0040_DB00 CS TemplateIdentifier
    0x0054_0016 SQ RadiopharmaceuticalInformationSequence
    0x0054_1001 CS Units
    0x0054_1006 CS SUVType
    0x0054_1102 CS DecayCorrection
    0x0054_1300 DS FrameReferenceTime
    0x0062_0001 CS SegmentationType
    0x0062_0002 SQ SegmentSequence
    0x0062_0003 SQ SegmentedPropertyCategoryCodeSequence
    0x0062_0004 US SegmentNumber
    0x0062_0005 LO SegmentLabel
    0x0062_000A SQ SegmentIdentificationSequence
    0x0062_000B US ReferencedSegmentNumber
    0x0062_000E US MaximumFractionalValue
    0x0062_000F SQ SegmentedPropertyTypeCodeSequence
    0x0062_0021 UI TrackingUID
    0x0070_0022 FL GraphicData
    0x0070_0023 CS GraphicType
    0x3004_000E DS DoseGridScaling
    0x3006_0010 SQ ReferencedFrameOfReferenceSequence
    0x3006_0012 SQ RTReferencedStudySequence
    0x3006_0014 SQ RTReferencedSeriesSequence
    0x3006_0020 SQ StructureSetROISequence
    0x3006_0022 IS ROINumber
    0x3006_0024 UI ReferencedFrameOfReferenceUID
    0x3006_0026 LO ROIName
    0x3006_0039 SQ ROIContourSequence
    0x3006_0040 SQ ContourSequence
    0x3006_0042 CS ContourGeometricType
    0x3006_0050 DS ContourData
    0x3006_0080 SQ RTROIObservationsSequence
    0x3006_0084 IS ReferencedROINumber
    0x3006_0086 SQ RTROIIdentificationCodeSequence
    0x3006_00A4 CS RTROIInterpretedType
    0x5200_9229 SQ SharedFunctionalGroupsSequence
    0x5200_9230 SQ PerFrameFunctionalGroupsSequence
    0x5600_0020 OF SpectroscopyData
    0x7FE0_0008 OF FloatPixelData
    0x7FE0_0009 OD DoubleFloatPixelData
    0x7FE0_0010 OB PixelData
}

// Private attributes, each after the one that names its owner.
tags! {
    0x0009_0010 LO GeCreator
    0x0009_100D DT GeScanDateTime
    0x7053_0010 LO PhilipsCreator
    0x7053_1000 DS PhilipsSuvScaleFactor
    0x7053_1009 DS PhilipsActivityScaleFactor
}
