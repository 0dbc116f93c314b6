import java.util.Scanner;

/** Calls a method as often as each line of input says, so that a test decides what is compiled. */
public final class Warmed {
    static int calls;

    static void leaf() {
        calls++;
    }

    static void shared() {
        leaf(); // shared
    }

    static void first() {
        shared();
    }

    static void second() {
        shared();
    }

    static void third() {
        shared();
    }

    static void alone() {
        leaf(); // alone
    }

    public static void main(String[] args) {
        Scanner input = new Scanner(System.in);
        System.out.println("READY");
        while (input.hasNext()) {
            String method = input.next();
            for (int left = input.nextInt(); left > 0; left--) {
                switch (method) {
                    case "shared": shared(); break;
                    case "first": first(); break;
                    case "second": second(); break;
                    case "third": third(); break;
                    default: alone();
                }
            }
            System.out.println("DONE");
        }
    }
}
