/** Zeros in a method that has never been compiled, and in one that has been deoptimized. */
public class Cold {
    static int total;

    static void once(int retries, String label, boolean isVerbose) throws Exception {
        System.out.println("READY to read");
        System.in.read();
    }

    static void rare(String note) throws Exception {
        once(0, null, false);
    }

    /** It is compiled without the last branch, so to take that deoptimizes it. */
    static void handle(String request, int attempt) throws Exception {
        total += request.length();
        if (attempt < 0)
            rare("dead, but there");
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0)
            once(0, null, false);
        for (int i = 0; i < 200000; i++)
            handle("warm-up", i);
        handle("GET /orders", -1);
    }
}
