import java.io.DataInputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLConnection;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.SecureClassLoader;

/** Runs a class as a launcher of fat jars does. Usage: Loader URL CLASS [URL THAT IT CLAIMS] */
public class Loader extends SecureClassLoader {
    public static void main(String[] args) throws Exception {
        URLClassLoader finder = new URLClassLoader(new URL[] {new URL(args[0])});
        URLConnection file = finder.findResource(args[1] + ".class").openConnection();
        byte[] bytes = new byte[file.getContentLength()];
        new DataInputStream(file.getInputStream()).readFully(bytes);
        CodeSource source = new CodeSource(new URL(args[args.length > 2 ? 2 : 0]), (CodeSigner[]) null);
        new Loader().defineClass(args[1], bytes, 0, bytes.length, source)
            .getMethod("main", String[].class)
            .invoke(null, (Object) args);
    }
}
