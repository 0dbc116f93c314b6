"""What the tests and the benchmarks share: real JDKs, JVMs, GDBs and their output."""
