package expressions;

import java.util.concurrent.Callable;

/** Prints what Java makes of expressions: the type and value of each, on a line of its own. */
class Report {
    static String of(Object value) {
        if (value instanceof String) {
            StringBuilder chars = new StringBuilder("java.lang.String ");
            ((String) value).chars().forEach(each -> chars.append(String.format("%04x", each)));
            return chars.toString();
        }
        return value == null ? "null " : value.getClass().getName() + " " + value;
    }

    static String of(boolean value) { return "boolean " + value; }
    static String of(byte value) { return "byte " + value; }
    static String of(char value) { return "char " + (int) value; }
    static String of(short value) { return "short " + value; }
    static String of(int value) { return "int " + value; }
    static String of(long value) { return "long " + value; }
    static String of(float value) { return "float " + Double.toHexString(value); }
    static String of(double value) { return "double " + Double.toHexString(value); }

    static void show(Callable<String> expression) {
        try {
            System.out.println("= " + expression.call());
        } catch (Exception thrown) {
            System.out.println("= throws " + thrown.getClass().getSimpleName());
        }
    }

    static void await() throws Exception {
        System.out.println("READY to read");
        System.in.read();
    }
}
