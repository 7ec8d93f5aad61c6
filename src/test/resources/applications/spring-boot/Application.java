package example;

import org.apache.camel.builder.LambdaRouteBuilder;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

@SpringBootApplication
public class Application {
  @Bean
  LambdaRouteBuilder routes() {
    return builder ->
        builder
            .from("spoor:shop?source=#dataSource&tables=item")
            .transform()
            .simple("${header.action} ${header.table} ${body[id]}")
            .process(exchange -> System.out.println(exchange.getMessage().getBody()));
  }

  public static void main(String[] args) {
    SpringApplication.run(Application.class, "--camel.main.run-controller=true");
  }
}
