import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Java values as JSON. An object that contains itself is "cycle" there. */
final class Shown {
    static String json(Object value) {
        return json(value, new ArrayList<>());
    }

    private static String json(Object value, List<Object> open) {
        if (value == null || value instanceof Number || value instanceof Boolean) {
            return String.valueOf(value);
        }
        if (value instanceof String || open.contains(value)) {
            return "\"" + (value instanceof String ? value : "cycle") + "\"";
        }
        open.add(value);
        boolean isArray = value.getClass().isArray();
        StringJoiner parts = new StringJoiner(",", isArray ? "[" : "{", isArray ? "]" : "}");
        for (int i = 0; isArray && i < Array.getLength(value); i++) {
            parts.add(json(Array.get(value, i), open));
        }
        for (Class<?> each = value.getClass(); each != null; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
                try {
                    parts.add(json(field.getName()) + ":" + json(field.get(value), open));
                } catch (IllegalAccessException refusal) {
                    throw new IllegalStateException(refusal);
                }
            }
        }
        open.remove(value);
        return parts.toString();
    }
}
