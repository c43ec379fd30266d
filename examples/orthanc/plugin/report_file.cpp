#include "report_file.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcostrmb.h>
#include <dcmtk/dcmsr/dsrdoc.h>

namespace plugin {
namespace {

void refer(DSRSOPInstanceReferenceList &list, const Json::Value &series, const Slice &instance) {
  check_written(list.addItem(series["StudyInstanceUID"].asString().c_str(),
                             series["SeriesInstanceUID"].asString().c_str(), instance.sop_class_uid.c_str(),
                             instance.sop_instance_uid.c_str(), /*check=*/false));
}

void refer(DSRSOPInstanceReferenceList &list, const Json::Value &tags) {
  refer(list, tags, {tags["SOPClassUID"].asString(), tags["SOPInstanceUID"].asString(), 0});
}

void copy_patient_and_study(const Json::Value &image, DcmItem &report) {
  for (const DcmTagKey &key : {DCM_PatientName, DCM_PatientID, DCM_IssuerOfPatientID, DCM_PatientBirthDate,
                               DCM_PatientSex, DCM_PatientAge, DCM_StudyInstanceUID, DCM_StudyDate, DCM_StudyTime,
                               DCM_StudyID, DCM_StudyDescription, DCM_AccessionNumber, DCM_ReferringPhysicianName})
    if (const Json::Value &value = image[DcmTag(key).getTagName()]; value.isString())
      check_written(report.putAndInsertString(key, value.asCString()));
}

std::string bytes_of(DcmFileFormat &file) {
  std::string bytes, chunk(1 << 16, '\0');
  DcmOutputBufferStream stream(chunk.data(), chunk.size());
  file.transferInit();
  OFCondition outcome = EC_StreamNotifyClient;
  while (outcome == EC_StreamNotifyClient) {
    outcome = file.write(stream, EXS_LittleEndianExplicit, EET_ExplicitLength, nullptr);
    void *written = nullptr;
    offile_off_t length = 0;
    stream.flushBuffer(written, length);
    bytes.append(static_cast<const char *>(written), length);
  }
  file.transferEnd();
  check_written(outcome);
  return bytes;
}

}  // namespace

std::string write_report(const ScoredStudy &study, const ReportPlace &place) {
  // Only this class holds the point that stands in for a missing outline. It serves all reports, because OHIF shows
  // the last one of each class in a series.
  DSRDocument document(DSRTypes::DT_Comprehensive3DSR);
  check_written(document.setSpecificCharacterSetType(DSRTypes::CS_UTF8));
  check_written(document.setManufacturer("roirisk"));
  check_written(document.setSoftwareVersions(roirisk_version()));
  check_written(document.setSeriesDescription("roirisk (research only)"));
  check_written(document.setSeriesNumber("9000"));
  check_written(document.setInstanceNumber(std::to_string(place.instance_number).c_str()));
  check_written(document.getCodingSchemeIdentification().addItem(kOwnScheme));
  check_written(document.getCodingSchemeIdentification().setCodingSchemeName("roirisk"));

  DSRSOPInstanceReferenceList &evidence = document.getCurrentRequestedProcedureEvidence();
  for (size_t map = 0; map < study.sources.maps.size(); map++)
    for (const Slice &slice : study.measured.slices[map]) refer(evidence, study.sources.maps[map].tags, slice);
  refer(evidence, study.sources.segmentation.tags);
  if (!place.predecessor.isNull()) refer(document.getPredecessorDocuments(), place.predecessor);

  write_content(document.getTree(), study);
  check_written(document.completeDocument());

  DcmFileFormat file;
  DcmDataset &dataset = *file.getDataset();
  check_written(document.write(dataset));
  copy_patient_and_study(study.sources.maps.front().tags, dataset);
  check_written(dataset.putAndInsertString(DCM_SeriesInstanceUID, place.series_uid.c_str()));
  check_written(dataset.putAndInsertString(DCM_SOPInstanceUID, place.instance_uid.c_str()));
  return bytes_of(file);
}

}  // namespace plugin
