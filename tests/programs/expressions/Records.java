package expressions;

import java.util.List;
import java.util.Map;

/** A test puts expressions in place of the comment in main(). */
public class Records {
    record Point(int x, long y, String name) {}

    record Swapped(int a, int b) {
        public int a() { return b; }
        public int b() { return a + 1; }
    }

    public static void main(String[] args) throws Exception {
        Point point = new Point(3, 4, "p");
        Swapped swapped = new Swapped(1, 2);
        Map<String, List<Point>> points = Map.of("all", List.of(point));
        // EXPRESSIONS
        Report.await();
    }
}
