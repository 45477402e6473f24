"""`ascquant check`: compares the operators with the oracle. The command and its files are public; this code is not."""
