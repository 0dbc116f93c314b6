import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/** Stops twice in session.c under a compiled work(), which prints what a debugger changed. */
public class Session {
    static int counter = 77;

    static class Owner {
        String name = "Ada";
        Object self = this;
    }

    static class Holder {
        Owner owner = new Owner();
        int count = 5;
        long[] codes = {7, 8, 9};
        Object list = new ArrayList<>(Arrays.asList(1, 2, 3));
        Object linked = new LinkedList<>(Arrays.asList("a", "b"));
        Object deque = new ArrayDeque<>(Arrays.asList(4, 5));
        Object map = new HashMap<>(Collections.singletonMap("k", 1));
        Object ordered = new LinkedHashMap<>(Collections.singletonMap("o", 2));
        Object tree = new TreeMap<>(Collections.singletonMap("t", 3));
        Object concurrent = new ConcurrentHashMap<>(Collections.singletonMap("c", 4));
        Object set = new TreeSet<>(Arrays.asList(9, 8));
        Object hashed = new HashSet<>(Arrays.asList("h"));
        Object inOrder = new LinkedHashSet<>(Arrays.asList(7, 3));
        Set<String> keys = ConcurrentHashMap.newKeySet();

        {
            keys.add("v");
        }

        Object builder = new StringBuilder("built");
        Object state = Thread.State.BLOCKED;
        Object failure = new IllegalStateException("broken");
        Object buffer = ByteBuffer.wrap(new byte[] {1, 2});
    }

    static native void visit(boolean stops, String text, Class<?> type, int[] numbers);

    static long work(Holder holder, int[] prices, int amount, boolean stops) {
        visit(stops, "hello", Owner.class, prices); // visit
        return amount * 1000L + holder.count * 10 + prices[2];
    }

    static void callWork(Holder holder, int[] prices) {
        System.out.println("RESULT " + work(holder, prices, 6, true));
    }

    public static void main(String[] args) {
        System.loadLibrary("session");
        Holder holder = new Holder();
        int[] prices = {1, 2, 3};
        for (int i = 0; i < 30000; i++) {
            work(holder, prices, i, false);
        }
        callWork(holder, prices);
        callWork(holder, prices);
        Linger.beforeExit();
    }
}
