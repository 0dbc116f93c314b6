/** Waits under a compiled work() that catches two exceptions, and relies on a class hierarchy. */
public class Explained {
    abstract static class Shape {
        abstract int sides();
    }

    static class Square extends Shape {
        int sides() {
            return 4;
        }
    }

    static void await(int round) throws Exception {
        if (round < 0) {
            System.out.println("READY to read");
            System.in.read();
        } else if (round % 3 == 1) {
            throw new IllegalStateException();
        } else if (round % 3 == 2) {
            throw new java.io.IOException();
        }
    }

    static int work(Shape shape, int round) throws Exception {
        try {
            await(round); // await
        } catch (IllegalStateException state) { // state
            return 1;
        } catch (java.io.IOException io) { // io
            return 2;
        }
        return shape.sides();
    }

    public static void main(String[] args) throws Exception {
        Shape shape = new Square();
        for (int i = 0; i < 30000; i++) {
            work(shape, i);
        }
        work(shape, -1);
    }
}
