"""The files, symbols and topics that records name, and how they are linked."""
