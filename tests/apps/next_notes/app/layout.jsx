import styles from "./notes.module.css";

export const dynamic = "force-dynamic";

export default function Layout({ children }) {
  return (
    <html lang="en">
      <head>
        <link rel="icon" href="data:," />
      </head>
      <body className={styles.page}>{children}</body>
    </html>
  );
}
