import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.function.IntUnaryOperator;

/**
 * Places to watch. It warms up with ARGS[0] orders, and then obeys lines such as "orders 7 100",
 * which runs 100 of them from the id 7 on. It prints what each one computed.
 */
public class Visits {
    static final String[] ITEMS = {"tea", "rice", "plums", "butter"};
    static final IntUnaryOperator HALVE = id -> id / 2; // lambda
    static IntUnaryOperator operator = HALVE;
    static volatile long sink;
    static long lastTotal;

    static long price(int id, String item) {
        int doubled = id * 2;
        long total = doubled + item.length();
        total += (id & 1) * 1000 + (id & 2) * 100 + (id & 4) * 10;
        lastTotal = total; // total
        return total;
    }

    /** Inlined, it leaves no safepoint. */
    static int tiny(int id) {
        return id * 3 + 1;
    }

    static int wrapped(int id) {
        return tiny(id) - 1;
    }

    static final class Twice implements IntUnaryOperator {
        @Override
        public int applyAsInt(int id) {
            return id * 2;
        }
    }

    /** Inlined with a new Twice, it needs no test of the class, and so has no safepoint either. */
    static final class Relay {
        static int apply(IntUnaryOperator next, int id) {
            return next.applyAsInt(id);
        }
    }

    static long order(int id) {
        sink += Relay.apply(new Twice(), id);
        return price(id, ITEMS[id & 3]) + wrapped(id) + operator.applyAsInt(id);
    }

    static int shapes(int id) {
        int sum = 0;
        for (int i = 0; i < 3; i++) { // for
            sum += i; // body
        }
        switch (id % 3) {
            case 0:
                sum++; // case
                break;
            case 1:
                sum--;
        }
        try {
            sum += 7 / (id & 1);
        } catch (ArithmeticException zero) { // catch
            sum = -sum;
        }
        return Math.max(sum, // split
                Math.abs(id));
    }

    static int countDown(int id) {
        while (id % 4 != 0) id--;
        return id;
    }

    static long crowd1(int id) { return crowded(id); }
    static long crowd2(int id) { return crowded(id); }
    static long crowd3(int id) { return crowded(id); }
    static long crowd4(int id) { return crowded(id); }

    static long crowded(int id) {
        return id + 1;
    }

    static String run(String what, int id) throws Exception {
        switch (what) {
            case "orders":
                sink += order(id);
                return id + " " + ITEMS[id & 3] + " " + lastTotal + " " + Thread.currentThread().getName();
            case "shapes":
                return id + " " + (shapes(id) + countDown(id));
            case "crowd":
                return id + " " + (crowd1(id) + crowd2(id) + crowd3(id) + crowd4(id));
            case "threads":
                String[] result = new String[1];
                Thread thread = new Thread(() -> {
                    sink += order(id);
                    result[0] = id + " " + ITEMS[id & 3] + " " + lastTotal + " visitor-" + id;
                }, "visitor-" + id);
                thread.start();
                thread.join();
                return result[0];
            default:
                return id + " " + ((IntUnaryOperator) Class.forName(what).newInstance()).applyAsInt(id);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int id = 0; id < Integer.parseInt(args[0]); id++) run(args[1], id);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("READY to read");
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            StringBuilder results = new StringBuilder("BEGIN\n");
            for (int i = 0; i < Integer.parseInt(words[2]); i++)
                results.append("= ").append(run(words[0], Integer.parseInt(words[1]) + i)).append('\n');
            System.out.println(results + "DONE");
        }
    }

    public static class Late implements IntUnaryOperator {
        @Override
        public int applyAsInt(int id) {
            return id + 5; // late
        }
    }
}
