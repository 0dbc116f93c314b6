import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.h2.jdbcx.JdbcConnectionPool;

/** Tomcat with H2. Each request updates a row, and answers with the number of rows. */
public class Orders extends HttpServlet {
    static final JdbcConnectionPool pool = JdbcConnectionPool.create("jdbc:h2:mem:shop;LOCK_TIMEOUT=60000", "", "");

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        try (Connection connection = pool.getConnection(); Statement statement = connection.createStatement()) {
            statement.execute("update orders set cents = cents + 1 where id = " + Integer.parseInt(request.getQueryString()));
            ResultSet rows = statement.executeQuery("select count(*), sum(cents) from orders where cents >= 0");
            rows.next();
            response.getWriter().print(rows.getInt(1));
        } catch (SQLException failure) {
            throw new IOException(failure);
        }
    }

    public static void main(String[] args) throws Exception {
        pool.getConnection().createStatement().execute(
            "create table orders(id int primary key, cents int) as select x, 0 from system_range(1, 2000)");
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getConnector().setProperty("minSpareThreads", "40");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "orders", new Orders());
        context.addServletMappingDecoded("/", "orders");
        tomcat.start();
        System.out.println("READY on port " + tomcat.getConnector().getLocalPort() + ".");
        tomcat.getServer().await();
    }
}
