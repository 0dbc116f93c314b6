import java.util.zip.CRC32;

/**
 * Loops over what makes Graal's frames hard to leave: small leaves, leaves with every register in
 * use, barriers, switches, exceptions and the slow paths of allocation and locking.
 */
public final class Busy {
    interface Shape {
        int sides();
    }

    static final class Triangle implements Shape {
        public int sides() { return 3; }
    }

    static final class Square implements Shape {
        public int sides() { return 4; }
    }

    static final class Pentagon implements Shape {
        public int sides() { return 5; }
    }

    /** Not final, so that jaotc cannot inline it. */
    static class Trap {
        void fail(int round) {
            if (round % 2 == 0) {
                throw FAILURE;
            }
        }

        void pass(int round) {
            fail(round);
        }
    }

    private static final Shape[] SHAPES = {new Triangle(), new Square(), new Pentagon()};
    static final RuntimeException FAILURE = new RuntimeException();
    private static final byte[] BYTES = new byte[8];
    static volatile long last;
    static Trap trap = new Trap();
    private Object kept;
    private long total;

    /** The store needs a fence, which touches the top of the stack. */
    static long leaf(long a) {
        last = a;
        return a * 31 + 1;
    }

    /** No safepoint, and more values than registers. */
    static long crowdedLeaf(long a, long b, long c) {
        long d = a * b, e = b * c, f = c * a, g = d ^ e, h = e ^ f, i = f ^ d, j = g * h;
        long k = h * i, l = i * g, m = j + a, n = k + b, o = l + c, p = m * n, q = n * o;
        for (int turn = 0; turn < 8; turn++) {
            a += q; b ^= p; c -= o; d += n; e ^= m; f -= l; g += k; h ^= j;
            i -= h; j += g; k ^= f; l -= e; m += d; n ^= c; o -= b; p += a; q ^= i;
        }
        return a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q;
    }

    /** No safepoint either, but calls to the collector's barriers. */
    void keep(Object value) {
        kept = value;
    }

    static int choose(int which) {
        switch (which & 7) {
            case 0: return which * 3;
            case 1: return which + 17;
            case 2: return which ^ 99;
            case 3: return which << 2;
            case 4: return which - 5;
            case 5: return which * which;
            case 6: return ~which;
            default: return 1;
        }
    }

    static int survive(int round) {
        try {
            trap.pass(round);
            return 0;
        } catch (RuntimeException expected) {
            return 1;
        }
    }

    static long checksum() {
        CRC32 crc = new CRC32();
        crc.update(BYTES, 0, BYTES.length);
        return crc.getValue();
    }

    synchronized void round(int round) {
        for (int i = 0; i < 2; i++) {
            total += leaf(total) + crowdedLeaf(total, round, i) + choose(round + i);
            total += SHAPES[(round + i) % SHAPES.length].sides();
            keep(new long[round & 3]);
        }
        total += survive(round) + (long) Math.log(round + 1.0) + checksum();
        total += round % 64 == 0 ? System.identityHashCode(new Object()) : 0;
    }

    public static void main(String[] args) {
        Busy busy = new Busy();
        for (int round = 0; round < 30000; round++) {
            busy.round(round);
        }
        System.out.println("READY");
        while (true) {
            busy.rounds();
        }
    }

    void rounds() {
        for (int round = 0; round < 1000; round++) {
            round(round);
        }
    }
}
