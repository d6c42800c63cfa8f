import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.text.MessageFormat;

/** Prints each line of the input as Java's MessageFormat shows it. */
class Format {
    public static void main(String[] arguments) throws Exception {
        var output = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        new String(System.in.readAllBytes(), StandardCharsets.UTF_8)
            .lines()
            .forEach(line -> output.println(MessageFormat.format(line, "Orca")));
    }
}
