"""Searches the changed rows for harm that counts alone would hide, such as replaced labels or wiped texts."""
