import java.util.*;
import java.util.concurrent.*;
import java.util.function.IntConsumer;

/**
 * Fills and empties one collection after another, at the upper end. So between any two changes,
 * `current` holds the numbers from 0 up to its size, and a map has each as its own value.
 */
public final class Changing {
    static volatile Object current;

    private static final Integer[] NUMBERS = new Integer[200];

    static void change(Object collection, IntConsumer add, IntConsumer remove) {
        add.accept(0);
        current = collection;
        for (int i = 1; i < NUMBERS.length; i++) {
            add.accept(i);
        }
        for (int i = NUMBERS.length - 1; i > NUMBERS.length / 2; i--) {
            remove.accept(i);
        }
    }

    public static void main(String[] arguments) {
        Arrays.setAll(NUMBERS, each -> each);
        System.out.println("READY");
        while (true) {
            for (Map<Integer, Integer> map : Arrays.<Map<Integer, Integer>>asList(
                     new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>(), new Hashtable<>(), new WeakHashMap<>(),
                     new IdentityHashMap<>(), new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>())) {
                change(map, i -> map.put(NUMBERS[i], NUMBERS[i]), i -> map.remove(NUMBERS[i]));
            }
            for (Deque<Integer> deque : Arrays.<Deque<Integer>>asList(
                     new ArrayDeque<>(), new LinkedList<>(), new LinkedBlockingDeque<>(), new ConcurrentLinkedDeque<>())) {
                change(deque, i -> deque.addLast(NUMBERS[i]), i -> deque.removeLast());
            }
            List<Integer> list = new ArrayList<>();
            change(list, i -> list.add(NUMBERS[i]), i -> list.remove(i));
        }
    }
}
