"""The logic of the Lesion Risk module. It needs MRML and roirisk, and no part of the application."""
