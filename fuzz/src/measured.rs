use roirisk::measure::{Measured, MeasuredFlags};

/// What holds of any table, whatever the input.
pub fn check(table: &Measured) {
    assert_eq!(table.features.len(), table.rois.len() * table.columns.len());
    assert_eq!(table.xyz_mm.len(), 3 * table.rois.len());
    assert!(table.xyz_mm.iter().all(|mm| mm.is_finite()));
    for (roi, row) in table.rois.iter().zip(table.features.chunks(table.columns.len())) {
        assert!(row[0] > 0.0 && row[0].is_finite());
        let may_be_missing =
            roi.flags.contains(MeasuredFlags::NAN_VOXELS) || roi.flags.contains(MeasuredFlags::TOO_SMALL);
        assert!(row.iter().all(|value| value.is_finite() || value.is_nan() && may_be_missing));
        for outline in roi.outlines.iter().flatten() {
            assert!(outline.points.len() >= 5 && outline.points.first() == outline.points.last());
        }
    }
}
