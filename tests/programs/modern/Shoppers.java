import java.util.concurrent.locks.LockSupport;

/** One virtual thread is parked in compiled code. Each byte of input makes new ones pay. */
public final class Shoppers {
    private static final StringBuilder paid = new StringBuilder();
    private static volatile long sink;

    static int browse(int cents) {
        return cents + 1;
    }

    static void pay(int cents) {
        paid.append(' ').append(Thread.currentThread().getName()).append(':').append(cents);
        if (paid.length() > 10_000) paid.setLength(0);
    }

    static void shop(int cents, boolean lingers) {
        Thread.yield();
        pay(cents);
        if (lingers) LockSupport.park();
        sink += browse(cents);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1000; i++) shop(i, false);
        Thread lingering = Thread.ofVirtual().start(() -> shop(0, true));
        while (lingering.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.out.println("READY to read");
        while (System.in.read() >= 0) {
            paid.setLength(0);
            for (int i = 0; i < 20; i++) {
                int cents = i * 7;
                Thread.ofVirtual().name("shopper-" + i).start(() -> shop(cents, false)).join();
            }
            System.out.println("PAID" + paid);
        }
    }
}
