import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * A cold line in a hot method. A line such as "1000000 5" makes it call the method 1000000 times, of
 * which 5 reach that line. ARGS[0] says how many do so while it warms up.
 */
public class Needle {
    static long sum;
    static final StringBuilder found = new StringBuilder();

    static void note(int number) {
        found.append(' ').append(number);
    }

    static void sift(int number, int needle) {
        sum += number ^ (number >>> 3) ^ (number << 2) ^ (number >>> 7) ^ (number << 5);
        if (number == needle) {
            note(number); // cold
        }
        sum += needle & 1;
    }

    static void search(int from, int to, int needle) {
        for (int number = from; number < to; number++) sift(number, needle);
    }

    static void run(int calls, int needles) {
        int stretch = calls / Math.max(needles, 1);
        found.setLength(0);
        long start = System.nanoTime();
        for (int from = 0; from + stretch <= calls; from += stretch)
            search(from, from + stretch, needles == 0 ? -1 : from + stretch / 2);
        System.out.println("TOOK " + (System.nanoTime() - start) + " FOUND" + found);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 5; i++) run(1_000_000, Integer.parseInt(args[0]));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("READY to read");
        for (String line; (line = input.readLine()) != null; )
            run(Integer.parseInt(line.split(" ")[0]), Integer.parseInt(line.split(" ")[1]));
    }
}
