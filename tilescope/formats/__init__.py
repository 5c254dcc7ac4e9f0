"""What users store and exchange: records, links, tables, tiling text and case files."""
