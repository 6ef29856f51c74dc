//! The collections, against those of std.

use super::sort;

#[test]
fn sort_agrees_with_the_stable_sort_of_std_on_every_short_list() {
    for digits in 0..5usize.pow(6) {
        let keys = (0..6).map(|place| (digits / 5usize.pow(place) % 5, place));
        let mut ours = Vec::from_iter(keys.filter(|(key, _)| *key > 0));
        let mut expected = ours.clone();
        expected.sort_by_key(|(key, _)| *key);
        sort(&mut ours, &|a, b| a.0.cmp(&b.0));
        assert_eq!(ours, expected);
    }
}
