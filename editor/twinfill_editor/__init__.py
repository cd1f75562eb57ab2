"""The editor: Qt views over a document."""
