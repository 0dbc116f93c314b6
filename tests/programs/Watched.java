/**
 * Loops through calls, polls, stubs and a throw, for a test to read at every instruction. A local
 * has the same value whenever it is in scope. Usage: Watched SEED
 */
public final class Watched {
    static final class Node {
        final int number;
        final double weight;

        Node(int number, double weight) {
            this.number = number;
            this.weight = weight;
        }
    }

    static final RuntimeException FAILURE = new RuntimeException();
    static volatile int seed;
    static volatile long turns = 2;
    static volatile Object kept;
    static volatile double sink;
    static String word;

    static void fail(int code) {
        if (turns > 0) {
            throw FAILURE;
        }
        sink = code;
    }

    static void allocate(int count, long wide, double ratio, String text) {
        float part = seed / 2f;
        Node node = new Node(count, ratio);
        kept = new long[1][1]; // always through a stub
        for (long turn = 0; turn < turns; turn++) {
            sink = part;
        }
        kept = node;
        sink = count + wide + ratio + part + text.length() + node.number;
    }

    static void round() {
        int count = seed + 1;
        long wide = seed * 100000007L;
        double ratio = seed / 8.0;
        String text = word;
        Node node = new Node(count, ratio);
        allocate(count, wide, ratio, text);
        try {
            fail(-seed);
        } catch (RuntimeException expected) {
            kept = new int[(int) turns];
        }
        sink = count + wide + ratio + text.length() + node.weight;
    }

    public static void main(String[] args) {
        seed = Integer.parseInt(args[0]);
        word = "word".concat(args[0]);
        for (int i = 0; i < 20000; i++) {
            round();
        }
        System.out.println("READY");
        while (true) {
            round();
        }
    }
}
