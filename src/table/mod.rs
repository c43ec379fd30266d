//! Named columns to cohorts and patients: roles, labels and joins. It knows nothing of file formats.
