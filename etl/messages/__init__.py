"""HL7 v2 messages and FHIR resources, as rows for the loader."""
