//! ROI time series to correlations.
