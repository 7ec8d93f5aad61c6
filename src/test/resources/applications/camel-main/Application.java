package example;

import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.main.Main;

public class Application {
  public static void main(String[] args) throws Exception {
    LambdaRouteBuilder routes =
        builder ->
            builder
                .from("spoor:shop?source={{env:SHOP_SOURCE}}&tables=item")
                .transform()
                .simple("${header.action} ${header.table} ${body[id]}")
                .process(exchange -> System.out.println(exchange.getMessage().getBody()));
    Main main = new Main();
    main.bind("routes", routes);
    main.run(args);
  }
}
