package shop;

/** The demo: a shop whose native price list crashes on one article, long after the JIT is done. */
public final class Main {
    private static long revenue;

    private static void trade() {
        Cart usual = new Cart("Ada", "B-2", 1);
        for (int i = 0; i < 50000; i++) {
            revenue += usual.total();
        }
    }

    public static void main(String[] args) {
        System.loadLibrary("pricing");
        trade();
        Cart cart = new Cart("Grace", "A-17", 3);
        System.out.println(cart.total());
    }
}
