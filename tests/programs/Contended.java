/** Threads that hand one monitor on all the time, so that one of them is often leaving it. */
public class Contended {
    static final class Baton {}

    static long count;

    static void pass(Baton baton) {
        for (;;) {
            synchronized (baton) {
                for (int i = 0; i < 300; i++)
                    count++;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Baton baton = new Baton();
        for (int i = 0; i < 4; i++)
            Locks.start("passer", () -> pass(baton));
        Thread.sleep(200);
        System.out.println("READY");
        System.in.read();
    }
}
