"""`aston demo`: every service at once, on a broker and in a folder of its own."""
