"""The claims of Zhang (2010) and of Sarawagi's slides, measured again."""
