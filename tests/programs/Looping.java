/** Spins in a compiled loop: "polled" has a safepoint in each turn, and "counted" has none. */
public class Looping {
    static volatile long sink;

    static long polled(long end, long mark) {
        long sum = 0;
        while (sink++ < end) {
            sum = sum * 31 + mark;
        }
        return sum + mark;
    }

    static long counted(int turns) {
        long sum = 1;
        for (int i = 0; i < turns; i++) {
            sum = sum * 31 + (sum >> 7);
        }
        return sum;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20000; i++) {
            polled(sink + 50, i);
            counted(50);
        }
        boolean polls = args[0].equals("polled");
        System.out.println("READY");
        while (true) {
            sink = polls ? polled(Long.MAX_VALUE, 4711) : counted(Integer.MAX_VALUE);
        }
    }
}
