/** Waits under a compiled work() for a test to change its values, and prints them. */
public class Assigned {
    int count = 5;
    Object other = this;

    static void await(boolean waits) throws Exception {
        if (waits) {
            System.out.println("READY to read");
            System.in.read();
        }
    }

    static int work(Assigned holder, int amount, boolean waits) throws Exception {
        int fixed = 100;
        int[] unallocated = {holder.count};
        await(waits);
        return amount * 1000 + fixed + holder.count + unallocated[0] % 5;
    }

    /** Its one live value stays in a register that the callee saves. */
    static int single(int kept, boolean waits) throws Exception {
        await(waits);
        return kept * 2;
    }

    public static void main(String[] args) throws Exception {
        Assigned holder = new Assigned();
        for (int i = 0; i < 30000; i++) {
            work(holder, i, false);
            single(i, false);
        }
        System.out.println("RESULT " + work(holder, 6, true) + ".");
        java.util.List<String> names = new java.util.LinkedList<>();
        names.add("Ada");
        System.out.println("SINGLE " + single(3, true) + "." + names);
    }
}
