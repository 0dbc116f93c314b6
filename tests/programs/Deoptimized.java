import java.io.File;

/** A compiled frame that has been deoptimized, and returns into its handler once "go" exists. */
public class Deoptimized {
    static class Rate {
        int percent() { return 7; }
    }

    static class Reduced extends Rate {
        int percent() { return 2; }
    }

    static volatile long sink;

    static void pause(boolean isLast) throws Exception {
        if (!isLast)
            return;
        Class.forName("Deoptimized$Reduced");
        System.out.println("READY");
        while (!new File("go").exists())
            Thread.sleep(10);
    }

    static long tax(Rate rate, long cents, boolean isLast) throws Exception {
        pause(isLast); // pause
        return cents * rate.percent();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 30000; i >= 0; i--)
            sink = tax(new Rate(), 4711 + i, i == 0); // tax
    }
}
