/** JNI code that waits in system calls which a stop would disturb, and says if one is. */
public class Blocked {
    /** Each returns errno, or 0 if the call did as it should. */
    static native int poll(int milliseconds);

    static native int receive();

    static native int send();

    static void repeat(String name, java.util.function.IntSupplier call) {
        Locks.start(name, () -> {
            for (;;) {
                int failure = call.getAsInt();
                if (failure != 0)
                    System.out.println("FAILED " + name + " " + failure);
            }
        });
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("blocked");
        repeat("timed", () -> poll(600000));
        repeat("endless", () -> poll(-1));
        repeat("receiver", Blocked::receive);
        repeat("sender", Blocked::send);
        String mode = args.length > 0 ? args[0] : "";
        if (mode.equals("restless"))
            repeat("restless", () -> poll(1));
        // Some thread wakes every 2 ms or so, and each wakes rarely.
        for (int i = 0; mode.equals("staggered") && i < 1500; i++) {
            repeat("staggered", () -> poll(4000));
            Thread.sleep(2);
        }
        Locks.start("timer", () -> {
            for (;;)
                System.out.println("tick " + poll(300));
        });
        Thread.sleep(200);
        System.out.println("READY");
        System.in.read();
    }
}
