import java.io.File;
import java.io.IOException;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Paths;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import sun.misc.Unsafe;

/**
 * Makes seeded values of the JDK's classes, and writes a line for each to the file `said`: its group,
 * its index in that group's array, and what Java says of it. Usage: Values SEED
 */
public final class Values {
    static Object[] collections, scalars, holders, buffers, throwables, refused;
    static Throwable beforeRedefinition, afterRedefinition;

    private static final List<Object> made = new ArrayList<>();
    private static final List<Object> alive = new ArrayList<>();
    private static final StringBuilder said = new StringBuilder();
    private static Random random;
    private static Unsafe unsafe;

    enum Suit {
        CLUBS,
        HEARTS {},
        SPADES
    }

    static final class Due implements Delayed {
        final int id = random.nextInt();

        public long getDelay(TimeUnit unit) {
            return 1;
        }

        public int compareTo(Delayed other) {
            return Integer.compare(id, ((Due) other).id);
        }

        public String toString() {
            return "{id=" + id + "}";
        }
    }

    static final class Redefined {
        static Throwable make() {
            return new Error(); // made
        }
    }

    /** As an agent, makes one throwable before its class is redefined, and one after. */
    public static void premain(String path, Instrumentation instrumentation) throws Exception {
        beforeRedefinition = Redefined.make();
        byte[] bytes = Files.readAllBytes(Paths.get(path, "Values$Redefined.class"));
        String edited = new String(bytes, "ISO-8859-1").replace("Values.java", "Edited.java");
        instrumentation.redefineClasses(new ClassDefinition(Redefined.class, edited.getBytes("ISO-8859-1")));
        afterRedefinition = Redefined.make();
    }

    static void add(Object... values) {
        for (Object each : values) {
            if (each != null) {
                made.add(each);
            }
        }
    }

    interface Describer {
        String describe(Object value);
    }

    static Object[] finish(String group, Describer describer) {
        for (int i = 0; i < made.size(); i++) {
            String text = describer.describe(made.get(i));
            said.append(group + "\t" + i + "\t" + text + "\n");
        }
        Object[] result = made.toArray();
        made.clear();
        return result;
    }

    /** Calls a method that JDK 8 lacks. Returns null if this release lacks it too. */
    static Object call(String type, String name, Object target, Object... arguments) {
        try {
            for (java.lang.reflect.Method each : Class.forName(type).getMethods()) {
                if (each.getName().equals(name) && each.getParameterCount() == arguments.length
                        && !each.isVarArgs()) {
                    return each.invoke(target, arguments);
                }
            }
            return null;
        } catch (ClassNotFoundException absent) {
            return null;
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    @SuppressWarnings("unchecked")
    static <T> T reversed(T each) {
        String type = each instanceof Map ? "java.util.SequencedMap" : "java.util.SequencedCollection";
        try {
            return Class.forName(type).isInstance(each) ? (T) call(type, "reversed", each) : null;
        } catch (ClassNotFoundException absent) {
            return null;
        }
    }

    static long offset(Object holder, String name) {
        for (Class<?> each = holder.getClass(); ; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    return unsafe.objectFieldOffset(field);
                }
            }
        }
    }

    static Object get(Object holder, String name) {
        return unsafe.getObject(holder, offset(holder, name));
    }

    static <T> T set(T holder, String name, Object value) {
        if (value instanceof Integer) {
            unsafe.putInt(holder, offset(holder, name), (Integer) value);
        } else {
            unsafe.putObject(holder, offset(holder, name), value);
        }
        return holder;
    }

    /** "Aa" and "BB" have one hash, so half of these words collide, which makes tree bins. */
    static List<String> words(int count) {
        Set<String> words = new LinkedHashSet<>();
        while (words.size() < count) {
            String bits = Integer.toBinaryString(64 + random.nextInt(64));
            words.add(words.size() % 2 == 0 ? bits.replace("0", "Aa").replace("1", "BB")
                                            : "é中😀x".substring(random.nextInt(3)) + random.nextInt(9999));
        }
        alive.add(words);
        return new ArrayList<>(words);
    }

    static <C extends Collection<String>> C fill(C collection, int size) {
        List<String> words = words(size + 5);
        collection.addAll(words);
        Collections.shuffle(words, random);
        words.subList(0, 5).forEach(collection::remove);
        return collection;
    }

    static <M extends Map<? super String, Object>> M fill(M map, int size) {
        List<String> words = words(size + 5);
        words.forEach(each -> map.put(each, random.nextInt()));
        Collections.shuffle(words, random);
        words.subList(0, 5).forEach(map::remove);
        return map;
    }

    /** Moves the head on, so that an array wraps around. */
    static <Q extends Queue<String>> Q rotate(Q queue, int size) {
        fill(queue, size);
        for (int turns = 9 + random.nextInt(200); turns > 0 && size > 0; turns--) {
            queue.add(queue.remove());
        }
        return queue;
    }

    static List<?> middle(List<?> list) {
        int from = random.nextInt(list.size() / 3 + 1);
        return list.subList(from, list.size() - random.nextInt(list.size() / 3 + 1));
    }

    static void addList(List<?> list) {
        if (list != null) {
            add(list, middle(list), middle(middle(list)), reversed(list), reversed(middle(list)));
            if (reversed(list) != null) {
                add(middle(reversed(list)), reversed(middle(reversed(middle(list)))));
            }
        }
    }

    static void addMap(Map<?, ?> map) {
        if (map != null) {
            add(map, map.keySet(), map.values(), map.entrySet());
            if (reversed(map) != null) {
                Map<?, ?> back = reversed(map);
                add(back, back.keySet(), back.values(), back.entrySet());
                for (String view : new String[] {"KeySet", "Values", "EntrySet"}) {
                    add(call("java.util.SequencedMap", "sequenced" + view, map));
                }
            }
        }
    }

    static <K> void addSorted(NavigableMap<K, Object> map) {
        addMap(map);
        addMap(map.descendingMap());
        List<K> keys = new ArrayList<>(map.keySet());
        if (keys.size() > 2) {
            K low = keys.get(random.nextInt(keys.size() / 2));
            K high = keys.get(keys.size() - 1 - random.nextInt(keys.size() / 2));
            addMap(map.subMap(low, random.nextBoolean(), high, random.nextBoolean()));
            add(map.headMap(high), map.tailMap(low, false), map.descendingMap().headMap(low, true));
            add(map.navigableKeySet().subSet(low, high), map.descendingKeySet().tailSet(high));
        }
    }

    static void addLists(int size) {
        List<String> list = fill(new ArrayList<>(), size);
        for (List<String> each : Arrays.asList(list, fill(new LinkedList<>(), size), fill(new Vector<>(), size),
                                               fill(new Stack<>(), size), fill(new CopyOnWriteArrayList<>(), size),
                                               Arrays.asList(list.toArray(new String[0])), Collections.nCopies(size, "n"),
                                               Collections.unmodifiableList(list), Collections.synchronizedList(list),
                                               Collections.checkedList(new LinkedList<>(list), String.class))) {
            addList(each);
        }
        addList((List<?>) call("java.util.List", "copyOf", null, list));
        add(Collections.unmodifiableCollection(list), Collections.synchronizedCollection(list),
            Collections.checkedCollection(list, String.class));
    }

    static void addQueues(int size) {
        for (Deque<String> each : Arrays.asList(new ArrayDeque<String>(), new LinkedBlockingDeque<String>(),
                                                new ConcurrentLinkedDeque<String>())) {
            rotate(each, size).addFirst("first");
            each.addFirst("zeroth");
            add(each, reversed(each), Collections.asLifoQueue(each), Collections.checkedQueue(each, String.class));
        }
        add(rotate(new ArrayDeque<>(), size), rotate(new PriorityQueue<>(), size),
            rotate(new PriorityBlockingQueue<>(), size), rotate(new ArrayBlockingQueue<>(size + 5), size),
            rotate(new LinkedBlockingQueue<>(), size), rotate(new ConcurrentLinkedQueue<>(), size),
            rotate(new LinkedTransferQueue<>(), size));
        DelayQueue<Due> delayed = new DelayQueue<>();
        for (int i = 0; i < size; i++) {
            delayed.add(new Due());
        }
        add(delayed);
    }

    static void addSets(int size) {
        NavigableSet<String> sorted = fill(new TreeSet<>(), size);
        for (Set<String> each : Arrays.asList(
                 fill(new HashSet<>(), size), fill(new LinkedHashSet<>(), size), sorted, sorted.descendingSet(),
                 fill(new ConcurrentSkipListSet<>(), size), fill(new CopyOnWriteArraySet<>(), size),
                 fill(ConcurrentHashMap.<String>newKeySet(), size),
                 fill(Collections.newSetFromMap(new WeakHashMap<String, Boolean>()), size),
                 Collections.unmodifiableSet(sorted), Collections.unmodifiableSortedSet(sorted),
                 Collections.unmodifiableNavigableSet(sorted), Collections.synchronizedSet(sorted),
                 Collections.synchronizedNavigableSet(sorted), Collections.checkedSortedSet(sorted, String.class))) {
            add(each, reversed(each));
        }
        add(call("java.util.Set", "copyOf", null, sorted));
        EnumSet<Character.UnicodeScript> scripts = EnumSet.noneOf(Character.UnicodeScript.class);
        Map<Character.UnicodeScript, Object> byScript = new EnumMap<>(Character.UnicodeScript.class);
        Character.UnicodeScript[] all = Character.UnicodeScript.values();
        while (scripts.size() < size) {
            scripts.add(all[random.nextInt(all.length)]);
        }
        scripts.forEach(each -> byScript.put(each, random.nextBoolean() ? null : random.nextLong()));
        add(scripts);
        addMap(byScript);
        addSorted(new TreeMap<>(byScript));
    }

    static void addMaps(int size) {
        Map<String, Object> hashed = fill(new HashMap<>(), size);
        Map<String, Object> recent = fill(new LinkedHashMap<String, Object>(4, 0.75f, true) {
            final int size = -1;

            protected boolean removeEldestEntry(Map.Entry<String, Object> eldest) {
                return false;
            }
        }, size);
        new ArrayList<>(recent.keySet()).subList(0, size / 2).forEach(recent::get);
        NavigableMap<String, Object> sorted = fill(new TreeMap<>(), size);
        for (Map<?, ?> each : Arrays.<Map<?, ?>>asList(
                 hashed, recent, fill(new Hashtable<>(), size), fill(new Properties(), size),
                 fill(new WeakHashMap<>(), size), fill(new IdentityHashMap<>(), size),
                 fill(new ConcurrentHashMap<>(), size), fill(new TreeMap<>(String.CASE_INSENSITIVE_ORDER), size),
                 Collections.unmodifiableMap(hashed), Collections.synchronizedMap(hashed),
                 Collections.checkedMap(hashed, String.class, Object.class), Collections.unmodifiableSortedMap(sorted),
                 Collections.synchronizedNavigableMap(sorted), (Map<?, ?>) call("java.util.Map", "copyOf", null, hashed))) {
            addMap(each);
        }
        addSorted(sorted);
        addSorted(fill(new TreeMap<String, Object>(Collections.reverseOrder()), size));
        addSorted(fill(new ConcurrentSkipListMap<String, Object>(), size));
        NavigableMap<Long, Object> numbers = new TreeMap<>();
        random.longs(size).forEach(each -> numbers.put(each, "n"));
        addSorted(numbers);
    }

    static void addOddCollections() throws InterruptedException {
        add(Collections.emptyList(), Collections.emptySet(), Collections.emptyNavigableSet(), Collections.singleton("s"),
            Collections.singletonList(null), new SynchronousQueue<>(), EnumSet.of(Suit.HEARTS, Suit.SPADES),
            new HashMap<>(), new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>(), new LinkedTransferQueue<>(),
            new ScheduledThreadPoolExecutor(1).getQueue(), new AtomicIntegerArray(new int[] {1, -2}),
            new AtomicLongArray(new long[] {3}), new AtomicReferenceArray<>(new String[] {"r", null}));
        add(call("java.util.List", "of", null, "plain", new Object()));
        addMap(Collections.emptyMap());
        addMap(Collections.emptySortedMap());
        addMap(Collections.singletonMap("k", null));
        for (Map<Object, Object> each : Arrays.<Map<Object, Object>>asList(new HashMap<>(), new WeakHashMap<>(), new IdentityHashMap<>())) {
            each.put(null, null);
            add(each);
        }
        Map<Object, Object> weak = new WeakHashMap<>();
        weak.put("kept", 1);
        weak.put("collected", 2);
        for (Object first : (Object[]) get(weak, "table")) {
            for (Object each = first; each != null; each = get(each, "next")) {
                if (((Map.Entry<?, ?>) each).getValue().equals(2)) {
                    ((java.lang.ref.Reference<?>) each).clear();
                }
            }
        }
        TransferQueue<String> awaited = new LinkedTransferQueue<>();
        awaited.poll(1, TimeUnit.MILLISECONDS);
        awaited.tryTransfer("withdrawn", 1, TimeUnit.MILLISECONDS);
        add(weak, awaited);
    }

    static String describeCollection(Object value) {
        if (!(value instanceof Map || value instanceof Iterable)) {
            return value.toString();
        }
        StringJoiner text = new StringJoiner(", ", "[", "]");
        for (Object each : value instanceof Map ? ((Map<?, ?>) value).entrySet() : (Iterable<?>) value) {
            text.add(each != null && each.getClass() == Object.class ? "{}" : String.valueOf(each));
        }
        return text.toString();
    }

    static void ask(int index, String call, Supplier<Object> answer) {
        try {
            said.append("questions\t" + index + "\tValues.collections[" + index + "]." + call + "\t" + answer.get() + "\n");
        } catch (ClassCastException incomparable) {
            // A sorted collection of other keys has no answer.
        }
    }

    /** Asks each collection for a word that it has, and for one whose hash collides with that. */
    static void askQuestions() {
        for (int i = 0; i < made.size(); i++) {
            Object each = made.get(i);
            if (!(each instanceof Map || each instanceof Collection)) {
                continue;
            }
            List<?> keys = new ArrayList<>(each instanceof Map ? ((Map<?, ?>) each).keySet() : (Collection<?>) each);
            int index = random.nextInt(keys.size() + 1) - 1;
            Object key = index < 0 ? "none" : keys.get(index);
            if (!(key instanceof Long || key instanceof Integer || key instanceof String && ((String) key).matches("\\w+"))) {
                continue;
            }
            Object asked = key instanceof String && random.nextInt(3) == 0 ? ((String) key).replace("BB", "C#") : key;
            String literal = asked instanceof String ? "\"" + asked + "\"" : asked + (asked instanceof Long ? "L" : "");
            if (each instanceof Map) {
                ask(i, "get(" + literal + ")", () -> ((Map<?, ?>) each).get(asked));
            } else {
                ask(i, "contains(" + literal + ")", () -> ((Collection<?>) each).contains(asked));
            }
            if (each instanceof List && index >= 0) {
                ask(i, "get(" + index + ")", () -> key);
            }
        }
    }

    static int nanos() {
        int unit = new int[] {1, 1000, 1000_000, 1000_000_000}[random.nextInt(4)];
        return random.nextInt(1000_000_000 / unit) * unit;
    }

    static void addScalars() throws Exception {
        for (int i = 0; i < 40; i++) {
            BigInteger big = new BigInteger(random.nextInt(200), random);
            big = random.nextBoolean() ? big : big.negate();
            add(big, new BigDecimal(big, random.nextInt(90) - 20), new UUID(random.nextLong(), random.nextLong() >>> i),
                BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(30) - 5));
            Instant instant = Instant.ofEpochSecond(random.nextLong() >> 9 + random.nextInt(30), 0);
            instant = instant.plusNanos(nanos());
            Instant near = Instant.ofEpochSecond(instant.getEpochSecond() / 2 / 60 * (i % 2 == 0 ? 60 : 59), nanos());
            OffsetDateTime time = near.atOffset(ZoneOffset.ofTotalSeconds(random.nextInt(9999) - 5000));
            add(time, time.toInstant(), time.toLocalDate(), time.toLocalTime(), time.toLocalDateTime(),
                time.toOffsetTime(), time.toZonedDateTime(), time.getOffset(), Year.from(time), YearMonth.from(time),
                MonthDay.from(time), Period.of(random.nextInt(3) - 1, random.nextInt(3) - 1, random.nextInt(3) - 1));
            // JDK 8 writes a negative whole minute and a fraction in another way.
            long seconds = random.nextLong() >> random.nextInt(64);
            add(Duration.ofSeconds(seconds, seconds % 60 == 0 ? 0 : nanos()));
        }
        add(BigInteger.ZERO, BigInteger.ONE.shiftLeft(3000).negate(), BigDecimal.ZERO, new BigDecimal("0E+3"),
            new BigDecimal("0.000000"), new BigDecimal("0E-7"), new BigDecimal("1E-6"), new BigDecimal("-1E-7"),
            BigDecimal.valueOf(Long.MIN_VALUE), BigDecimal.valueOf(12, Integer.MIN_VALUE),
            BigDecimal.valueOf(12, Integer.MAX_VALUE), new UUID(0, 0), Instant.MIN, Instant.MAX, Instant.EPOCH,
            Instant.ofEpochSecond(-1, 1), Instant.parse("0000-02-29T00:00:00Z"), Instant.parse("-0001-12-31T23:59:59Z"),
            LocalDateTime.MIN, OffsetDateTime.MAX, LocalDate.of(10000, 1, 1), LocalDate.of(-1, 1, 1), LocalTime.NOON,
            YearMonth.of(-5, 1), YearMonth.of(12345, 6), Duration.ZERO, Duration.ofMillis(-500), Duration.ofHours(49),
            Duration.ofSeconds(Long.MIN_VALUE), Period.ZERO, ZoneOffset.UTC, ZoneId.of("Europe/Paris"),
            Instant.EPOCH.atZone(ZoneId.of("Asia/Kolkata")), Instant.EPOCH.atZone(ZoneId.of("UTC")),
            Paths.get("/srv", "a b", "\"c\".pdf"), Paths.get(""), Paths.get("a/b").getParent(), new File("/tmp//x"));
        URI base = new URI("https://me@[::1]:8443/a/./b%20c?q=1#top");
        add(base, base.normalize(), base.resolve("../d?e"), base.resolve("#f"), base.relativize(base),
            new URI("mailto:a@b.example"), new URI("file:///a/../b").normalize(), new URI("x://a_b/c").resolve("d"));
    }

    static void addHolders() throws InterruptedException {
        LongAdder longs = new LongAdder();
        DoubleAdder doubles = new DoubleAdder();
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                for (int turn = 0; turn < 20_000; turn++) {
                    longs.add(3);
                    doubles.add(0.25);
                }
            });
            threads[i].start();
        }
        for (Thread each : threads) {
            each.join();
        }
        LongAccumulator largest = new LongAccumulator(Math::max, 0);
        largest.accumulate(random.nextLong());
        add(Optional.of("here"), Optional.empty(), OptionalInt.of(random.nextInt()), OptionalInt.empty(),
            OptionalLong.of(random.nextLong()), OptionalDouble.of(1.5), new AtomicBoolean(true), new AtomicBoolean(),
            new AtomicInteger(random.nextInt()), new AtomicLong(random.nextLong()), new AtomicReference<>("held"),
            new AtomicReference<>(), longs, doubles, largest);
    }

    static void addBuffers() {
        byte[] bytes = new byte[40];
        random.nextBytes(bytes);
        for (ByteBuffer each : Arrays.asList(ByteBuffer.allocate(40), ByteBuffer.allocateDirect(40))) {
            ((java.nio.Buffer) each.put(bytes)).position(1 + random.nextInt(9)).limit(30 + random.nextInt(9));
            ByteBuffer slice = each.slice();
            slice.get();
            add(each, slice, each.asReadOnlyBuffer());
        }
    }

    static String describeBuffer(Object buffer) {
        byte[] bytes = new byte[((ByteBuffer) buffer).remaining()];
        ((ByteBuffer) buffer).duplicate().get(bytes);
        return Arrays.toString(bytes);
    }

    static Throwable thrown(int depth, Supplier<Throwable> source) {
        return depth == 0 ? source.get() : thrown(depth - 1, source);
    }

    static Throwable caught(Callable<?> action) {
        try {
            throw new AssertionError(action.call());
        } catch (Exception failure) {
            return failure;
        }
    }

    static void addThrowables() {
        Throwable filled = new Error("filled"), replaced = new Error("replaced");
        filled.getStackTrace();
        replaced.setStackTrace(new StackTraceElement[] {new StackTraceElement("a.B", "c", null, -1)});
        add(thrown(70 + random.nextInt(40), () -> new IllegalStateException("deep", new IOException("root"))),
            filled, replaced, new RuntimeException("untraced", null, false, false) {}, new Error(),
            caught(() -> Class.forName("Missing")), caught(() -> Integer.parseInt("x")),
            new InvocationTargetException(filled));
        for (int depth = 26; depth < 30; depth++) {
            add(thrown(depth, Error::new));
        }
    }

    /** Asking for the trace stores it, so afterwards the throwable is put back as it was. */
    static String describeThrowable(Object value) {
        Throwable throwable = (Throwable) value;
        Object stored = get(throwable, "stackTrace");
        StringJoiner text = new StringJoiner("|");
        text.add(String.valueOf(throwable.getMessage()));
        text.add(throwable.getCause() == null ? "null" : throwable.getCause().getMessage());
        for (StackTraceElement each : throwable.getStackTrace()) {
            text.add(each.getClassName() + "." + each.getMethodName() + " " + each.getFileName() + " "
                     + (each.isNativeMethod() ? "native" : Math.max(each.getLineNumber(), 0)));
        }
        set(throwable, "stackTrace", stored);
        return text.toString();
    }

    /** Each is left as a thread leaves it for a moment, or has behaviour of its own. */
    static void addRefused() {
        List<String> grown = fill(new ArrayList<>(), 3), stale = grown.subList(0, 2);
        grown.add("more");
        List<String> copied = fill(new CopyOnWriteArrayList<>(), 3), staleCopy = copied.subList(0, 2);
        copied.set(0, "other");
        Map<String, Object> resized = fill(new HashMap<>(), 40), rehashed = fill(new Hashtable<>(), 40);
        for (Map<String, Object> each : Arrays.asList(resized, rehashed)) {
            Object[] table = (Object[]) get(each, "table");
            Arrays.fill(table, table.length / 8, table.length, null);
        }
        Map<String, Object> rotated = fill(new TreeMap<>(), 9);
        set(get(rotated, "root"), "right", null);
        Deque<String> full = fill(new ArrayDeque<>(), 3);
        Arrays.fill((Object[]) get(full, "elements"), "e");
        Queue<String> locked = fill(new PriorityBlockingQueue<>(), 3);
        ((Lock) get(locked, "lock")).lock();
        List<String> hiding = new ArrayList<String>(grown) {
            public Iterator<String> iterator() {
                return Collections.emptyIterator();
            }
        };
        List<String> ring = Collections.unmodifiableList(grown);
        add(stale, staleCopy, resized, rehashed, rotated, set(set(full, "head", 0), "tail", 0), locked,
            set(fill(new ArrayList<>(), 3), "size", 2), set(fill(new LinkedList<>(), 3), "size", 2),
            set(fill(new HashMap<>(), 3), "size", 2), set(fill(new LinkedHashMap<>(), 3), "size", 4),
            hiding, Collections.synchronizedList(hiding), set(ring, "c", ring),
            fill(new TreeMap<String, Object>(String.CASE_INSENSITIVE_ORDER), 9).headMap("b"));
    }

    static void addFreed() {
        ByteBuffer cleaned = ByteBuffer.allocateDirect(8);
        add(cleaned, cleaned.slice());
        if (System.getProperty("java.version").startsWith("1.")) {
            call("sun.misc.Cleaner", "clean", get(cleaned, "cleaner"));
        }
        call("sun.misc.Unsafe", "invokeCleaner", unsafe, cleaned);
        Object arena = call("java.lang.foreign.Arena", "ofConfined", null);
        if (arena != null) {
            Object segment = call("java.lang.foreign.Arena", "allocateFrom", arena, "text");
            add(segment == null ? null : call("java.lang.foreign.MemorySegment", "asByteBuffer", segment));
            call("java.lang.foreign.Arena", "close", arena);
        }
    }

    static void hold(BigDecimal amount, Object path, Object counts, Object note, Object request, Object failure,
                     Object overriding, Object helpful, Object stale, Object loop, Object counter) {
        System.out.println("READY");
        while (true) {
            LockSupport.park();
        }
    }

    public static void main(String[] arguments) throws Exception {
        random = new Random(Long.parseLong(arguments[0]));
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);

        for (int size : new int[] {0, 1, 2, 3 + random.nextInt(10), 50 + random.nextInt(20)}) {
            addLists(size);
            addQueues(size);
            addSets(size);
            addMaps(size);
        }
        addOddCollections();
        askQuestions();
        collections = finish("collections", Values::describeCollection);
        addScalars();
        // URI.toString() stores its result, which would hide how the parts are joined.
        scalars = finish("scalars", each -> {
            Object stored = each instanceof URI ? get(each, "string") : null;
            String text = each.toString();
            if (each instanceof URI) {
                set(each, "string", stored);
            }
            return text;
        });
        addHolders();
        holders = finish("holders", each -> each.toString().replaceAll("^Optional\\w*(\\.|\\[)|]$", ""));
        addBuffers();
        buffers = finish("buffers", Values::describeBuffer);
        addThrowables();
        throwables = finish("throwables", Values::describeThrowable);
        addRefused();
        addFreed();
        refused = finish("refused", each -> each.getClass().getName());
        Files.write(Paths.get("said"), said.toString().getBytes(StandardCharsets.UTF_8));

        AtomicReference<Object> loop = new AtomicReference<>();
        loop.set(loop);
        Object[] nothing = {null};
        Throwable failure = new IllegalStateException("not paid", new IOException("bank is down")); // thrown
        hold(new BigDecimal("1234.56"), Paths.get("/a\n\u001b"), Collections.singletonMap(Suit.HEARTS, new AtomicLong(7)),
             Optional.of(LocalDate.of(2024, 3, 15)), "GET /\r\n".getBytes("UTF-8"), failure,
             new NoSuchFileException("gone.txt"), caught(() -> nothing[0].toString()), refused[0], loop,
             new AtomicInteger(4) {
                 int own = 5;
             });
    }
}
