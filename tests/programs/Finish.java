/** Calls native code again and again through compiled and interpreted methods with known results. */
public final class Finish {
    static native int bottom(int number);

    static double compiledInner(int number) {
        return bottom(number) + 0.5;
    }

    static long interpretedMiddle(int number) {
        return (long) (compiledInner(number) * 2);
    }

    static int interpretedUpper(int number) {
        return (int) interpretedMiddle(number) + 1000;
    }

    static String compiledOuter(int number) {
        return "result " + interpretedUpper(number);
    }

    public static void main(String[] args) {
        System.loadLibrary("finish");
        for (int i = 0; i < 30000; i++) {
            compiledOuter(1);
        }
        int chosen = 20;
        String result = compiledOuter(chosen);
        if (args.length > 0) {
            compiledOuter(chosen);
        }
        System.out.println(result + " of " + chosen);
        Linger.beforeExit();
    }
}
