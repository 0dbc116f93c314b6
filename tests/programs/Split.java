/** Spends 70, 20 and 10 percent of its time in three copies of one loop. Usage: Split [SECONDS] */
public class Split {
    static volatile long sink;

    static long seventy(long value, long turns) {
        while (turns-- > 0) {
            value = Long.MAX_VALUE / (value | 1) + turns; // seventy
        }
        return value;
    }

    static long twenty(long value, long turns) {
        while (turns-- > 0) {
            value = Long.MAX_VALUE / (value | 1) + turns;
        }
        return value;
    }

    static long ten(long value, long turns) {
        while (turns-- > 0) {
            value = Long.MAX_VALUE / (value | 1) + turns;
        }
        return value;
    }

    static void round(long turns) {
        sink = ten(twenty(seventy(sink, 7 * turns), 2 * turns), turns);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 12000; i++) {
            round(3);
        }
        System.out.println("READY");
        long end = args.length > 0 ? System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9) : 0;
        // Rounds of one length could fall into step with the samples.
        for (int random = 1; end == 0 || System.nanoTime() < end; random = random * 1103515245 + 12345) {
            round(500 + (random >>> 22));
        }
        System.exit(3);
    }
}
