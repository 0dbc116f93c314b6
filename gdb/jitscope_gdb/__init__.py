"""The GDB plugin. It is glue: all decoding is in libjitscope."""
