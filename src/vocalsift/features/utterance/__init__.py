"""The 90 statistics of an utterance (Sedaaghi, Kotropoulos and Ververidis 2007)."""
