"""What a road office does with reports: cases, closures, notices, enquiries and exports."""
