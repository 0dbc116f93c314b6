package expressions;

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** A test puts the expressions of scopes.txt in place of the comment in hold(). */
public class Scopes {
    interface Limits {
        int MOST = 9;
        int[] STEPS = {1, 2};
    }

    interface Strict extends Limits {}

    enum State { NEW, BUSY { @Override int weight() { return 2; } }; int weight() { return 1; } }

    static class Base {
        private int secret = 1, MOST = -9;
        int shadowed = 10;
        byte small = -4;

        int getShadowed() { return shadowed; }
        int getSmall() { return small; }
        int computed() { return shadowed; }
        Object covariant() { return this; }
    }

    static class Derived extends Base implements Strict {
        int shadowed = 20;
        String label = "derived";

        @Override int computed() { return shadowed * 2; }
        @Override String covariant() { return label; }
        @Override public boolean equals(Object other) { return true; }
    }

    static class Lazy {
        static final int CONSTANT = 5;
        static int later = 6;
    }

    static class Lying extends ArrayList<String> {
        @Override public int size() { return super.size() + 1; }
        @Override public String get(int index) { return "lie"; }
    }

    static class Defaulting extends HashMap<String, String> {
        @Override public String get(Object key) { return "default"; }
    }

    static class Plain extends ArrayList<String> {
        int size = 99;
    }

    static int total = 7;
    static Class<?> lazy = Lazy.class;
    static Map<String, List<Integer>> cache = new TreeMap<>();
    int secret = 2, index = 41;
    long time = 1234567;

    class Inner implements Strict {
        int depth = 3;

        void start(String captured) throws Exception {
            new Base() {
                int own = 4, local = -1;

                void hold(int local, String s, List<String> list, int[] array) throws Exception {
                    String copy = new String(s), wide = "\u20ac\ud83d\ude00x", empty = "";
                    Object nothing = null, text = s, box = 1000, grid = new String[][] {{"a"}, null};
                    Base base = new Derived(), noBase = null;
                    Object unknown = base;
                    State state = State.BUSY;
                    Thread.State threadState = Thread.State.NEW;
                    Integer big = 1000;
                    Double zero = 0.0, nan = Double.NaN;
                    StringBuilder builder = new StringBuilder("built");
                    List<String> linked = new LinkedList<>(list), noList = null;
                    List<String> wrapped = Collections.unmodifiableList(list);
                    List<String> lying = new Lying(), plain = new Plain();
                    Map<Object, Object> map = new HashMap<>();
                    Map<String, Long> counts = new ConcurrentHashMap<>();
                    Map<String, String> defaulting = new Defaulting();
                    Map<String, String> hidden = Collections.synchronizedMap(defaulting);
                    Map<String, String> identities = new IdentityHashMap<>();
                    Set<String> set = new HashSet<>(list);
                    Deque<String> deque = new ArrayDeque<>(list);
                    Optional<String> some = Optional.of(s), none = Optional.empty();
                    AtomicInteger counter = new AtomicInteger(8);
                    AtomicBoolean flag = new AtomicBoolean(true);
                    Exception failure = new IllegalStateException("broken");
                    plain.add("p");
                    counts.put("hits", 5L);
                    identities.put("k", "v");
                    Object[] keys = {"k", 1, 1L, 'c', State.NEW, null, wide};
                    for (int i = 0; i < keys.length; i++) {
                        map.put(keys[i], "v" + i);
                    }
                    // EXPRESSIONS
                    Report.await();
                    System.out.println(captured + depth);
                }
            }.hold(5, "xyz", new ArrayList<>(Arrays.asList("ant", "bee")), new int[] {5, 6, 7});
        }
    }

    public static void main(String[] args) throws Exception {
        cache.put("primes", new ArrayList<>(Arrays.asList(2, 3, 5)));
        new Scopes().new Inner().start("caught");
    }
}
