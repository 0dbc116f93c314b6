import java.io.IOException;

/**
 * Compiled loops that are running before a watch begins. Each byte of input makes the loop that
 * ARGS[0] names take 100 steps, or as many as the property "steps" says. It prints their range.
 */
public class Loops {
    static final int WARM_UP = 300_000;
    static final int STEPS = Integer.getInteger("steps", 100);
    static volatile int allowed = WARM_UP, taken;
    static volatile long sink;
    static boolean isReady;

    static int step(int number) {
        return number * 3 + 1;
    }

    static void report(int from, int to) throws IOException {
        System.out.println(isReady ? "STEPS " + from + " " + to : "READY to read");
        isReady = true;
        if (System.in.read() < 0) System.exit(0);
    }

    /** Is called so often that the compiler keeps the call. */
    static void pause(int number) throws IOException {
        if (number != allowed) return;
        report(number - STEPS, number);
        allowed += STEPS;
    }

    /** Waits in a callee. */
    static void calling() throws IOException {
        for (int number = 0; ; number++) {
            pause(number);
            sink += step(number);
        }
    }

    /** Never leaves its compiled code. */
    static void spinning() {
        for (int number = 0, turn = 0; number >= 0; turn++) {
            if ((turn & 3) == 0 && number < allowed) {
                sink += step(number);
                taken = ++number;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("calling")) calling();
        Thread spinner = new Thread(Loops::spinning);
        spinner.setDaemon(true);
        spinner.start();
        for (int rounds = 0; ; rounds++) {
            while (taken < allowed) Thread.sleep(1);
            /* The first waits make the compiler see that the spinner idles too. */
            if (rounds < 10) {
                Thread.sleep(20);
                allowed += WARM_UP;
            } else {
                report(allowed - STEPS, allowed);
                allowed += STEPS;
            }
        }
    }
}
